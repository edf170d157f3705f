openapi: 3.1.0
info: { title: Shop, version: "1" }
paths:
  /refunds:
    post: { operationId: createRefund, summary: Refund a payment }
  /emails:
    post: { operationId: sendEmail, summary: Send an email }
  /parcels/{id}:
    get: { operationId: trackParcel, summary: Track a parcel }
  /orders:
    get: { operationId: listOrders, summary: List orders }
  /orders/{id}/notes:
    get: { operationId: listOrderNotes, summary: List an order's notes }
    post: { operationId: addOrderNote, summary: Add a note to an order }
    delete: { operationId: deleteOrderNotes, summary: Delete an order's notes }
  /products:
    get: { operationId: listProducts, summary: List products }
  /search/products:
    get: { operationId: searchProducts, summary: Search the products by name }
  /products/{id}/reviews:
    get: { operationId: listProductReviews, summary: List a product's reviews }
  /products/{id}/reviews/best:
    get: { operationId: listBestProductReviews, summary: List a product's best reviews }
  /products/{id}/reviews/worst:
    get: { operationId: listWorstProductReviews, summary: List a product's worst reviews }
  /products/{id}/reviews/latest:
    get: { operationId: listLatestProductReviews, summary: List a product's latest reviews }
  /products/{id}/reviews/verified:
    get: { operationId: listVerifiedProductReviews, summary: List a product's verified reviews }
