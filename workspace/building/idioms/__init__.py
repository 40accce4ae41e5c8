"""The ways in which a consumer is written, in four layers: reach, parse, use and guard.

An idiom is a template of Python with a statement of which changes it survives. The generator
draws from these statements alone. Rewards come from running the code, and tests compare the two.
"""
