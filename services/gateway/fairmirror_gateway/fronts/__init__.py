"""The two ways in, HTTP and gRPC. Each turns its request into a Call and hands it to the one Forwarder."""
