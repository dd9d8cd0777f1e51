"""One user among many on PostgreSQL:  python -m benchmarks.many_users"""
