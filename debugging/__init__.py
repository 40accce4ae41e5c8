"""The debugging tasks: broken projects, diffs against them, and the confined grader."""
