"""Where HTTP episodes wait between requests. A WebSocket session holds its own."""
