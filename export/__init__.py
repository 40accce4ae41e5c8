"""Write tasks to files, for trainers and harnesses that bring their own loop."""
