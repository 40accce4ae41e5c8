"""From an OpenAPI or Swagger file to one normal form."""
