"""The fork server imports this first: a process that has seen a GPU cannot fork workers that use torch."""

import os

os.environ["CUDA_VISIBLE_DEVICES"] = ""
