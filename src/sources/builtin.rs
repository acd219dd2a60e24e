//! The files that `std/...` names. They are part of the binary.
//! Protocols are listed in `protocol::library`, where references can reach them.

macro_rules! built_in {
    ($($folder:literal: [$($path:literal),* $(,)?]),* $(,)?) => {
        &[$($((concat!("std/", $path), include_str!(concat!("../../", $folder, "/", $path))),)*)*]
    };
}

pub(crate) const FILES: &[(&str, &str)] = built_in! {
    "stdlib": [
        "common.asl", "deadlines.asl", "fipa/asker.asl", "fipa/auctioneer.asl", "fipa/bidder.asl",
        "fipa/client.asl", "fipa/contractor.asl", "fipa/informer.asl", "fipa/initiator.asl",
        "fipa/iterated_manager.asl", "fipa/manager.asl", "fipa/performer.asl", "fipa/requester.asl",
        "fipa/responder.asl", "fipa/taker.asl", "fipa/vendor.asl", "fipa/watcher.asl", "hermes.asl",
        "hermes/acting.asl", "hermes/coordinator.asl", "hermes/design.asl", "hermes/direct_coordinator.asl",
        "hermes/direct_member.asl", "hermes/member.asl", "hermes/progress.asl", "hermes_direct.asl", "reminders.asl",
        "test/assert.asl", "test/tester_agent.asl",
    ],
};
