# Each way in which OpenAPI 3 lets a request be written. Parameters are required and typed, so that Prism minds them.
openapi: 3.0.3
info: { title: Shop, version: "1" }
paths:
  /simple/{one}/{list}/{map}/{spread}:
    get:
      operationId: simple
      parameters:
        - { name: one, in: path, required: true, schema: &one { type: integer } }
        - { name: list, in: path, required: true, schema: &list { type: array, minItems: 2, items: { type: integer } } }
        - name: map
          in: path
          required: true
          schema: &map { type: object, required: [r, g], properties: { r: { type: integer }, g: { type: integer } } }
        - { name: spread, in: path, required: true, explode: true, schema: *map }
      responses: &done { "200": { description: Done, content: { application/json: { example: { done: true } } } } }
  /label/{one}/{list}/{items}/{map}:
    get:
      operationId: label
      parameters:
        - { name: one, in: path, required: true, style: label, schema: *one }
        - { name: list, in: path, required: true, style: label, schema: *list }
        - { name: items, in: path, required: true, style: label, explode: true, schema: *list }
        - { name: map, in: path, required: true, style: label, schema: *map }
      responses: *done
  /matrix/{one}/{list}/{items}/{map}/{spread}:
    get:
      operationId: matrix
      parameters:
        - { name: one, in: path, required: true, style: matrix, schema: *one }
        - { name: list, in: path, required: true, style: matrix, schema: *list }
        - { name: items, in: path, required: true, style: matrix, explode: true, schema: *list }
        - { name: map, in: path, required: true, style: matrix, schema: *map }
        - { name: spread, in: path, required: true, style: matrix, explode: true, schema: *map }
      responses: *done
  /form:
    get:
      operationId: form
      parameters:
        - { name: one, in: query, required: true, schema: *one }
        - { name: list, in: query, required: true, explode: false, schema: *list }
        - { name: items, in: query, required: true, schema: *list }
        - { name: map, in: query, required: true, explode: false, schema: *map }
        - { name: spread, in: query, schema: *map }
      responses: *done
  /delimited:
    get:
      operationId: delimited
      parameters:
        # Prism looks for `%20` after it has decoded the query, so it cannot split this one.
        - { name: list, in: query, required: true, style: spaceDelimited, explode: false, schema: { type: array } }
        - { name: items, in: query, required: true, style: pipeDelimited, explode: false, schema: *list }
        - { name: map, in: query, required: true, style: deepObject, explode: true, schema: *map }
      responses: *done
  /headers:
    get:
      operationId: headers
      parameters:
        - { name: one, in: header, required: true, schema: *one }
        - { name: list, in: header, required: true, schema: *list }
        - { name: map, in: header, required: true, schema: *map }
        - { name: spread, in: header, required: true, explode: true, schema: *map }
        - { name: items, in: cookie, required: true, explode: false, schema: *list }
      responses: *done
  /files/{name}:
    get:
      operationId: getFile
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: q, in: query, schema: { type: string } }
        - { name: next, in: query, allowReserved: true, schema: { type: string } }
        - { name: where, in: query, content: { application/json: { schema: { type: object } } } }
        - { name: extra, in: query, schema: { type: object, additionalProperties: true } }
        - { name: X-Note, in: header, schema: { type: string } }
        - { name: theme, in: cookie, schema: { type: string } }
      responses:
        "200": { description: The file, content: { application/pdf: { example: "%PDF-1.7" } } }
    put:
      operationId: putFile
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      requestBody:
        required: true
        content: { application/octet-stream: { schema: { type: string, format: binary } } }
      responses: { "204": { description: Stored } }
  /files:
    post:
      operationId: upload
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file, copies]
              properties:
                file: { type: string, format: binary }
                copies: { type: integer }
                tags: {} # Prism keeps only the last of the parts that share a name.
                meta: {}
      responses: *done
  /orders:
    post:
      operationId: order
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [note, cart, sizes]
              properties:
                note: { type: string, enum: ["a&b=c +é"] }
                sizes: *list
                cart:
                  type: object
                  properties: { lines: { type: array, minItems: 2, items: *map } }
                meta: {}
            encoding: { cart: { style: deepObject, explode: true }, sizes: { style: form, explode: false } }
      responses: *done
  /categories/{id}:
    parameters: [$ref: "#/components/parameters/Id"]
    put:
      operationId: putCategory
      parameters: [{ name: id, in: query, required: true, schema: { type: integer } }]
      requestBody: { $ref: "#/components/requestBodies/Category" }
      responses: *done
    post:
      operationId: touchCategory
      responses: { "204": { description: Touched } }
components:
  parameters:
    # Prism ends `format: int64` at 2^53, so these integers have no format.
    Id: { name: id, in: path, required: true, schema: { type: integer } }
  requestBodies:
    Category: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Category" } } } }
  schemas:
    Category:
      type: object
      required: [id]
      properties:
        id: { type: integer }
        icon: { type: string, format: byte }
        parent: { $ref: "#/components/schemas/Category" }
        children: { type: array, items: { $ref: "#/components/schemas/Category" } }
