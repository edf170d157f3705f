# What Swagger 2.0 writes differently.
swagger: "2.0"
info: { title: Legacy, version: "1" }
paths:
  /lists:
    get:
      operationId: lists
      parameters:
        - { name: csv, in: query, required: true, type: array, minItems: 2, items: { type: integer } }
        - { name: ssv, in: query, required: true, type: array, collectionFormat: ssv, items: { type: string } }
        - { name: pipes, in: query, required: true, type: array, collectionFormat: pipes, items: { type: integer } }
        - { name: multi, in: query, required: true, type: array, collectionFormat: multi, items: { type: integer } }
        - { name: tsv, in: query, type: array, collectionFormat: tsv, items: { type: string } }
      responses: { "204": { description: Done } }
  /messages:
    post:
      operationId: post
      consumes: [application/x-www-form-urlencoded]
      parameters:
        - { name: text, in: formData, required: true, type: string }
        - { name: to, in: formData, required: true, type: array, collectionFormat: csv, items: { type: integer } }
      responses: { "204": { description: Done } }
  /photos:
    post:
      operationId: upload
      consumes: [multipart/form-data]
      parameters: [{ name: photo, in: formData, required: true, type: file }]
      responses: { "204": { description: Done } }
