"""The store on PostgreSQL, which many processes and machines share."""
