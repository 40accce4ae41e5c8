name: AnalyticsETL
spec_excerpt:
  calls:
    - operation: GET /users/{id}
      reads:
        id: {type: string}
