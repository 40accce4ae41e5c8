"""Keep the shapes of tensors few.

In bfloat16 a CPU compiles a kernel for each new shape of a matrix product. When every example has
a length of its own, that takes a third of the time, which is far more than padding does.
"""


def rounded_up(size: int, step: int = 16) -> int:
    return size + -size % step
