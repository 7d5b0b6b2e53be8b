//! The items that all three traits have.

macro_rules! common_hooks {
    ($context:ident) => {
        /// What instances of this policy send each other; `()` if nothing.
        type Message: 'static;

        /// What this policy's timers carry; `()` if nothing.
        type Timer: 'static;

        /// True for a policy that has nothing to do when a link breaks or heals on which no message has
        /// ever been sent. The engine may then leave out those calls, which saves time in a large federation.
        const MINDS_ONLY_CONTACTS: bool = false;

        /// The run begins. Called once, before any job is submitted.
        fn on_start(&mut self, cx: &mut $context<'_, Self>) {}

        /// A message from this policy's instance at `from`. Each link keeps its order.
        fn on_message(
            &mut self,
            cx: &mut $context<'_, Self>,
            from: $crate::model::SiteId,
            message: Self::Message,
        ) {
        }

        /// A timer is due. One that fell due during a crash fires after the restart.
        fn on_timer(&mut self, cx: &mut $context<'_, Self>, timer: Self::Timer) {}

        /// This site is up again after a crash, with its state as it was. Its links are not up
        /// until [`on_reachable`](Self::on_reachable) says so.
        fn on_restart(&mut self, cx: &mut $context<'_, Self>) {}

        /// The link to `peer` is broken, by a crash of either site or by a partition.
        fn on_unreachable(&mut self, cx: &mut $context<'_, Self>, peer: $crate::model::SiteId) {
            cx.ignore_links::<Self>(false);
        }

        /// The link to `peer` is back. Whenever a message is lost, both ends get this call later,
        /// so this is the place to send it again.
        fn on_reachable(&mut self, cx: &mut $context<'_, Self>, peer: $crate::model::SiteId) {
            cx.ignore_links::<Self>(true);
        }

        /// The site at one end of every link whose breaking or healing matters to this policy, such as
        /// its coordinator. If all instances name the same as the run begins, the engine may leave out
        /// the calls about other links, which saves time in a large federation.
        fn hub(&self) -> Option<$crate::model::SiteId> {
            None
        }

        /// The run is over: adds this site's part of the policy's own metrics.
        fn report(&self, report: &mut $crate::model::Report) {}
    };
}
