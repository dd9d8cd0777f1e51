"""What `jiyi bench` measures: speed, recall and answers. Each works on a store of its own, and then deletes it."""
