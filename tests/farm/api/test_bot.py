from tests.scripted_farm import TIMEOUT


def being_deleted(bot):
    return {each["name"]: each["deleting"] for each in bot.list_characters().data["characters"]}


def test_a_bot_makes_deletes_restores_and_plays_a_character(practice_farm):
    orla = practice_farm.start()
    orla.create_character("Packs").check()
    orla.delete_character("Packs").check()
    assert being_deleted(orla) == {"Orla": False, "Packs": True}
    orla.restore_character("Packs").check()
    assert being_deleted(orla) == {"Orla": False, "Packs": False}
    orla.select_character("Packs").check()
    assert orla.character.name == "Packs"


def test_a_bot_swears_asks_about_its_vassal_and_breaks_the_oath(practice_farm):
    orla, pell = practice_farm.start(), practice_farm.start(name="Pell")
    pell.swear("Orla").check()
    assert practice_farm.wait_until(lambda: pell.allegiance).patron == "Orla"
    orla.allegiance_info("Pell").check()
    orla.break_allegiance("Pell").check()
    practice_farm.wait_until(lambda: pell.allegiance is None)


def test_a_bot_saves_its_options(practice_farm):
    orla = practice_farm.start()
    orla.set_options({"AllowGive": False}).check()
    orla.save_options().check()
    assert orla.wait_for("option_flush", lambda flush: flush.data["trigger"] == "save", TIMEOUT)
