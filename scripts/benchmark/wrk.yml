# The globals that wrk and load.lua share, for the linter.
base: lua51
globals:
  wrk:
    any: true
  setup:
    property: full-write
  init:
    property: full-write
  request:
    property: full-write
  done:
    property: full-write
  per_second:
    any: true
