"""What a server for many tenants needs beyond the client. None of it is public."""
