name: harvests
profile: harvests

flags:
  send_anonymous_usage_stats: false

vars:
  model: yield ~ variety + dose + rain
  last_block: 6  # blocks stand for days here: the blocks up to this one have arrived

# The macros are temporary, so a view that calls them works only where they are registered.
models:
  harvests:
    +materialized: table
