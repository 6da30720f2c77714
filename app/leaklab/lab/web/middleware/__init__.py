"""Plain ASGI middleware, which costs a few microseconds a request."""
