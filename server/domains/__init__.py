"""What scenarios are made from: built-in business domains, or the user's own documents."""
