"""Kubernetes: workloads, CronJobs, pods and nodes."""

from pathlib import Path

from interlock_brain.packs.kubernetes import (
    activity,
    alerts,
    commands,
    config_answers,
    configuration,
    descriptions,
    inquiries,
    inquiry_answers,
    promotion,
    questions,
    repairs,
    writes,
)
from interlock_brain.reading import Task
from interlock_brain.understanding.frames import Frame
from interlock_brain.understanding.pack import Action, Pack, Scene
from interlock_contracts.actions.activity import RecentActivity
from interlock_contracts.actions.configuration import CONFIG, Config
from interlock_contracts.actions.kubernetes import (
    DELETE_POD,
    SET_IMAGE,
    ClusterInfo,
    Description,
    EventList,
    Listing,
    Log,
    Rollout,
)
from interlock_contracts.catalogue import WRITES


def _tasks(action: Action, frame: Frame, scene: Scene) -> list[Task]:
    if action.label == CONFIG.name and questions.is_about_the_spec(frame):
        action = questions.DESCRIBING
    if action in configuration.ACTIONS:
        return configuration.tasks(action, frame, scene)
    if action.label == DELETE_POD.name and repairs.is_about_failed_pods(frame):
        action = repairs.CLEAN
    if own := (repairs.TASKS | {SET_IMAGE.name: promotion.tasks}).get(action.label):
        return own(action, frame, scene)
    return (writes.tasks if action.label in WRITES else questions.tasks)(action, frame, scene)


PACK = Pack(
    folder=Path(__file__).parent,
    actions=[*writes.ACTIONS, *repairs.ACTIONS, *questions.ACTIONS, *configuration.ACTIONS],
    tasks=_tasks,
    command=commands.parse,
    alert=alerts.frames,
    aliases=inquiries.ALIASES,
    other_questions=questions.OTHER_QUESTIONS,
    answers={
        Listing: descriptions.listing,
        Description: descriptions.description,
        Config: config_answers.config,
        Log: activity.log,
        EventList: activity.events,
        ClusterInfo: activity.info,
        Rollout: activity.rollout,
        RecentActivity: activity.activity,
        **inquiry_answers.ANSWERS,
    },
)
