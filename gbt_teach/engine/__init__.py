"""The same trees as `gbt_teach.scratch`, grown fast with numba. No lesson needs it read."""
