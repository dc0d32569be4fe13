name: quote
description: Price an order with shipping
roles: [clerk]
input: { type: object, properties: { quantity: { type: integer } }, required: [quantity] }
start: price
steps:
  price:
    use: shop_price
    with: { quantity: '${{ input.quantity }}' }
    routes: { ok: __end__ }
output: { total: '${{ steps.price.cents + 100 }}' }
