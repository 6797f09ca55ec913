"""The scorer of each kind of member. These names are part of the format."""

from msiscreen.bundle import image_members, members

SCORERS: dict[str, type[members.Scorer]] = {
    "learner": members.Learner,
    "stack": members.Stack,
    "vote": members.Vote,
    "imported": members.Imported,
    "network": image_members.Network,
    "branched": image_members.Branched,
    "attention": image_members.Attention,
    "encoder": image_members.Encoder,
    "summary": image_members.Summary,
}
