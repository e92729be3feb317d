"""The duty of running a saved route."""

from farm.play.course import Course
from farm.play.retracing import RetracingDuty
from farm.play.role import Role


class RunRoute(RetracingDuty):
    """Runs the role's route. The bookmark is the coordinator's, so the place on it outlasts a relog."""

    name = "route"

    @classmethod
    def settings(cls, role: Role) -> object:
        return role.route and role.route.bookmark

    def course(self, role: Role) -> Course:
        if (routing := role.route) is None:
            raise RuntimeError("the role has no route")
        return Course.of(routing.route, routing.bookmark, rank=routing.rank, run_hops=routing.run_hops)
