"""What the services share: settings, records, the store and the gRPC stubs."""
