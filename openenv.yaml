spec_version: 1
name: api_contract_validator
description: >-
  Detect API contract violations, trace which consumers break, and fix the change so that every
  consumer keeps working.
type: space
runtime: fastapi
app: server.app:app
port: 7860

validation:
  reward:
    # Of one step, both at difficulty 5. Highest: a right trace of 8 consumers. Lowest: a cascade's
    # last step is its first trace, and names all 24 safe consumers and 76 that do not exist.
    range: [-36.8, 6.4]
    oracle_tolerance: 0.0
    # Doing nothing returns at most 0, and flawless play at least 0.8.
    floor_margin: 0.8
  resources:
    cpu: 2
    memory_mb: 2048
    disk_mb: 2048
    episode_timeout_s: 1200
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [api-contracts, reasoning, code]

# max_steps holds at difficulty 3, the default.
tasks:
  - name: find_type_mismatches
    description: "Find wrong types, missing fields, bad enums and formats in a flat request."
    max_steps: 10
  - name: validate_nested_objects
    description: "Find the faults in a request, through nested objects and arrays."
    max_steps: 15
  - name: detect_breaking_changes
    description: "Compare v1 with v2 and report what breaks clients, leaving safe changes alone."
    max_steps: 20
  - name: validate_response_schema
    description: "Find subtle faults in a response: formats, patterns, ranges and enums."
    max_steps: 25
  - name: validate_cross_field_constraints
    description: "Check sums, date order, counts and conditional rules on a schema-valid body."
    max_steps: 18
  - name: validate_auth_request
    description: "Check OAuth and API-key requests: grants, scopes, patterns and limits."
    max_steps: 14
  - name: trace_downstream_blast_radius
    description: "Name every consumer that a producer's change breaks."
    max_steps: 20
  - name: propose_backward_compat_fix
    description: "Propose a migration that keeps every consumer working."
    max_steps: 25
  - name: multi_service_cascade_fix
    description: "Trace a change's blast radius, then fix it, in one episode."
    max_steps: 40
  - name: incorrect-status-code
    description: "Creating an item must answer 201 with a Location, keep the item and give increasing ids."
    max_steps: 10
  - name: missing-authentication
    description: "Both admin routes must demand the same Bearer token, through one reusable dependency."
    max_steps: 10
  - name: validation-bug
    description: "Out-of-range and non-finite query numbers must be refused by declaration."
    max_steps: 10
  - name: pagination-error
    description: "The category filter must come before one-based paging, and before the total."
    max_steps: 10
  - name: database-transaction
    description: "A transfer must roll back whichever of its writes fails."
    max_steps: 10
  - name: user-not-found
    description: "Missing and suspended users must get different errors that leak nothing internal."
    max_steps: 10
  - name: request-schema
    description: "The order body must enforce strict integers, whitespace, range and length rules, and no extra fields."
    max_steps: 10
  - name: cache-defect
    description: "An update must invalidate that product's cache entry and no other."
    max_steps: 10
  - name: review_pull_request
    description: "Read a repository, and name the services that a pull request breaks."
    max_steps: 150
  - name: repair_incident
    description: "Mend every service that a shipped change broke, in one deploy."
    max_steps: 150
  - name: ship_breaking_change
    description: "Ship a breaking change in staged deploys, with no wrong outcome on the way."
    max_steps: 150
