"""Private: the methods of Qiu, Lei and Roeder as they give them, and their baseline."""
