savepoints:
  # These hold faulty savepoints on purpose.
  ignore: ["fixtures/**", "tests/savepoints/**"]
