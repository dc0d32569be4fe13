name: restock
description: Reorder the products that are running low
roles: [clerk]

input:
  type: object
  properties:
    skus: { type: array, items: { type: string } }
  required: [skus]

start: each
steps:
  each:
    foreach:
      items: '${{ input.skus }}'
      start: level
      steps:
        level:
          use: stock_level
          with: { sku: '${{ item }}' }
          routes: { ok: __end__ }
      output: '${{ steps.level.available }}'
    routes: { ok: decide, error: give_up }

  decide:
    choose:
      - when: '${{ steps.each.exists(level, level < 10) }}'
        goto: order
    routes: { default: __end__ }

  order:
    use: stock_order
    with: { skus: '${{ input.skus }}' }
    routes: { ok: confirmed, error: give_up }

  confirmed:
    choose:
      - when: '${{ !steps.order.accepted }}'
        goto: order
    routes: { default: __end__ }

  give_up:
    fail: The supplier could not be reached.
