openapi: 3.0.3
info: { title: Tracker, version: "1" }
paths:
  /issues:
    get:
      operationId: listIssues
      summary: List issues
      parameters:
        - { name: state, in: query, schema: { type: string, enum: [open, closed] } }
        - { name: limit, in: query, schema: { type: integer, maximum: 100 } }
      responses: { "200": { description: The issues } }
    post:
      operationId: createIssue
      summary: Create an issue
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: { type: string }
                team: { type: string }
                file: { type: string, format: byte }
      responses: { "201": { description: The new issue } }
  /issues/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getIssue
      summary: Get an issue
      responses: { "200": { description: The issue } }
    delete:
      operationId: deleteIssue
      summary: Delete an issue
      responses: { "204": { description: It is gone } }
