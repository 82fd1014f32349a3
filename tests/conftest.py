"""Hypothesis profiles: a seeded default, and a longer run on fresh draws with `--hypothesis-profile=thorough`."""

import gc

from hypothesis import HealthCheck, settings

# No outcome may depend on how fast the machine is.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=1500, print_blob=True
)
settings.load_profile("seeded")

# SymPy's caches hold many live objects. At the default threshold, a fifth of a run goes in rescanning them.
gc.set_threshold(100_000)


def pytest_sessionfinish():
    gc.freeze()  # A last collection takes so long that a parallel worker would be interrupted in it.
