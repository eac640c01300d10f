"""Runs work on this machine, on Ray or on Slurm.

A command describes its work as `Stage`s of tasks, takes `Resources` from `cli.job_options`, and calls
`running.run_stages` inside `lock.claim`. Work with an order of its own submits to `running.open_pool`.
"""
