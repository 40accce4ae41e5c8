openapi: 3.1.0
info: { title: Lockers, version: 1.0.0 }
paths:
  /bookings:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [email, size, days]
              properties:
                email: { type: string, format: email }
                size: { type: string, enum: [small, medium, large] }
                days: { type: integer, minimum: 1, maximum: 14 }
                insured: { type: boolean }
                starts_on: { type: string, format: date }
                pin: { type: string, pattern: "^[0-9]{4}$" }
      responses:
        "201": { description: Booked }
