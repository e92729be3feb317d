def waiting(position):
    return f"The fellowship is full. You are number {position} on the waiting list."


def test_a_free_seat_goes_to_the_first_in_line_who_is_there_and_wants_it(practice_farm):
    practice_farm.start("recruiter", settings={"name": "Hunt", "max_waiting": 3})
    members = [practice_farm.visitor(f"Member {letter}", accepts_invitations=True) for letter in "ABCDEFGH"]
    gone, shy, keen, late = (practice_farm.visitor(name) for name in ("Gone", "Shy", "Keen", "Late"))
    for member in members:
        member.tell("Orla", "XP!")
    practice_farm.wait_until(lambda: all(member.fellowship == "Hunt" for member in members))

    members[1].tell("Orla", "xp")
    assert [each.ask("Orla", "xp") for each in (gone, shy, keen)] == [waiting(1), waiting(2), waiting(3)]
    assert "waiting list are full" in late.ask("Orla", "xp")
    assert shy.ask("Orla", "xp") == waiting(2)

    gone.log_off()
    members[0].leave_fellowship()
    shy.decline_invitation()
    keen.accept_invitation()
    assert keen.fellowship == "Hunt"
    assert [line.text for line in shy.unread_tells] == ["A seat is free. Here is your invitation."]
    assert (late.invited, members[1].unread_tells) == (False, [])


def test_it_invites_once_for_each_request_and_starts_again_after_a_relog(practice_farm):
    bot = practice_farm.start("recruiter", settings={"name": "Hunt", "keyword": "join"})
    ada, bram = practice_farm.visitor("Ada"), practice_farm.visitor("Bram")

    ada.tell("Orla", "join")
    practice_farm.wait_until(lambda: ada.invited)
    ada.tell("Orla", "join")
    ada.decline_invitation()
    ada.tell("Orla", "may I join later?")
    bram.tell("Orla", "join")
    bram.accept_invitation()
    assert (ada.invited, ada.unread_tells) == (False, [])

    practice_farm.wait_until(lambda: "Bram" in bot.fellowship.members)
    practice_farm.log_off("Orla")
    practice_farm.wait_until(lambda: (fellowship := bot.fellowship) and fellowship.members == ("Orla",))
    assert bram.ask("Orla", "join") == "You are in another fellowship. Leave it, and ask again."
    ada.tell("Orla", "join")
    ada.accept_invitation()
    assert ada.fellowship == "Hunt"
