"""Moving a user's memory in and out in bulk. The files' formats are the business of `jiyi.formats`."""
