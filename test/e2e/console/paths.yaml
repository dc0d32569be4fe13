name: paths
description: Branches, loops and waits
roles: [clerk]
state:
  laps: { default: 0 }
start: lap
steps:
  lap:
    set: { laps: '${{ state.laps + 1 }}' }
    routes: { ok: decide }
  decide:
    choose:
      - { when: '${{ state.laps < 2 }}', goto: lap }
      - { when: '${{ state.laps > 9 }}', goto: stop }
    routes: { default: each }
  stop:
    fail: Too many laps
  each:
    foreach:
      items: [1, 2, 3]
      start: note
      steps:
        note: { set: { laps: '${{ item }}' }, routes: { ok: __end__ } }
    routes: { ok: both }
  both:
    parallel:
      left:
        start: hold
        steps:
          hold: { wait: go, routes: { go: __end__ } }
      right:
        start: rest
        steps:
          rest: { set: { laps: 0 }, routes: { ok: __end__ } }
    routes: { ok: __end__ }
