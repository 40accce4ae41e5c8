# Both hooks run when any JSON or YAML file changes, since a document may refer to it.
- id: contract-guardian-check
  name: Check the API change
  description: Fail a commit that breaks the API's consumers.
  language: python
  entry: contract-guardian check
  args: ["HEAD:openapi.yaml", openapi.yaml]
  files: (?i)\.(json|ya?ml)$
  pass_filenames: false

- id: contract-guardian-verify
  name: Verify the consumers
  description: Fail a commit whose Pact files or declarations do not work against the provider's document.
  language: python
  entry: contract-guardian verify
  args: [openapi.yaml, --consumers, pacts]
  files: (?i)\.(json|ya?ml)$
  pass_filenames: false
