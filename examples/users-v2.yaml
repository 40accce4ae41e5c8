openapi: 3.1.0
info: {title: UserService, version: 2.0.0}
paths:
  /users/{id}:
    get:
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The user
          content:
            application/json:
              schema:
                type: object
                required: [id, email_address]
                properties:
                  id: {type: string}
                  email_address: {type: string, format: email}
