"""Check the environment: that flawless play is paid, and that nothing short of reasoning is."""
