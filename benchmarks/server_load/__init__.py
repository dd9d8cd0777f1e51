"""200 users on two server processes, beside a plain proxy:  python -m benchmarks.server_load [STORE]"""
