name: restock
description: Reorders each product once the truck has come
roles: [clerk]
input: { type: object, properties: { skus: { type: array, items: { type: string } } } }
state:
  notes: { reducer: append }
start: count
steps:
  count:
    use: stock
    with: { sku: '${{ input.skus[0] }}' }
    set: { notes: ['counted ${{ input.skus[0] }}'] }
    routes: { ok: both }
  both:
    parallel:
      shelf:
        start: count_shelf
        steps:
          count_shelf: { use: stock, with: { sku: shelf }, routes: { ok: __end__ } }
      dock:
        start: truck
        steps:
          truck: { wait: truck, routes: { truck: __end__ } }
    routes: { ok: recount }
  recount:
    use: stock
    with: { sku: '${{ input.skus[1] }}' }
    set: { notes: ['counted ${{ input.skus[1] }}'] }
    routes: { ok: __end__ }
output: { notes: '${{ state.notes }}', level: '${{ steps.count.level }}' }
