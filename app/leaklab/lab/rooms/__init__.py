"""Live class rooms: who is in one, what the teacher has asked, and what each may see."""
