# What `olc serve --upstream` runs. It has no limits, so nothing in state-dir is worth keeping.
listen: ${LISTEN}
admin:
  listen: ${ADMIN_LISTEN}
state-dir: ${SCRATCH}
pools:
  upstream:
    endpoints: ${UPSTREAM}
