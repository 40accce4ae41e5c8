"""`contract-guardian upgrade`: give the episodes of format 1 their scenarios."""
