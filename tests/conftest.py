"""Settings for the whole test suite."""

from hypothesis import HealthCheck, settings

# The same examples on every run. No deadline, since a first call may have to wait for numba.
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=30,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
