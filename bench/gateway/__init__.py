"""The gateway and the worker beside other gateways, on loopback, with an upstream that answers at once."""
