"""`contract-guardian compare`: two scores files, problem by problem."""
