name: reorder
description: Reorder a product that is running low, and book its delivery into stock
whenToUse: A product may be short. It does nothing when there is enough.
roles: [warehouse]

input:
  type: object
  properties:
    sku: { type: string, description: As products_list gives it }
    target: { type: integer, minimum: 1, maximum: 10000, description: How many units to have }
  required: [sku, target]

# ProductsService.findOne has no decorator. This makes it a tool for workflows only.
tools:
  products_details:
    description: Read a product's name and price
    service: ProductsService
    method: findOne
    roles: [warehouse]
    readOnly: true
    expose: false
    parameters:
      - { name: sku, type: string, required: true }

state:
  received: { default: 0 }

start: stock
steps:
  stock:
    use: products_stock
    with: &product
      sku: '${{ input.sku }}'
    retry: { attempts: 3 }
    routes: { ok: decide }

  decide:
    choose:
      - when: '${{ steps.stock.available < input.target }}'
        goto: product
    routes: { default: __end__ }

  product:
    use: products_details
    with: *product
    routes: { ok: sign_off }

  sign_off:
    approval:
      roles: [manager]
      message: 'Order ${{ input.target - steps.stock.available }} of ${{ steps.product.name }}?'
    timeout: 3d
    routes: { ok: delivery }

  delivery:
    ask:
      message: 'How many units of ${{ input.sku }} arrived?'
      schema:
        type: object
        properties:
          quantity: { type: integer, minimum: 1, maximum: 10000 }
        required: [quantity]
    timeout: 30d
    routes: { ok: book, timeout: overdue }

  book:
    use: products_restock
    with:
      <<: *product
      quantity: '${{ steps.delivery.quantity }}'
    set:
      received: '${{ steps.delivery.quantity }}'
    routes: { ok: __end__ }

  overdue:
    fail: 'No delivery of ${{ input.sku }} came in 30 days.'

output:
  sku: '${{ input.sku }}'
  received: '${{ state.received }}'
