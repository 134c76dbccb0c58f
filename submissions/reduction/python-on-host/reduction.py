import numpy as np


def summarize(values):
    numbers = values.get()
    return numbers.max(), numbers.min(), np.median(numbers)
