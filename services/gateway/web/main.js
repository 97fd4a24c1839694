/** @file Starts the page, and holds the table of its addresses. `routes/pages.rs` serves them. */

import { renewMe } from "./app/account.js";
import { startLive } from "./app/live.js";
import { redirect, startRouter } from "./app/router.js";
import { me } from "./app/store.js";
import { adminPage } from "./pages/admin.js";
import { communitiesPage } from "./pages/communities.js";
import { communityPage } from "./pages/community.js";
import { frontPage } from "./pages/front.js";
import { homePage } from "./pages/home.js";
import { moderationPage } from "./pages/moderation.js";
import { notificationsPage } from "./pages/notifications.js";
import { profilePage } from "./pages/profile.js";
import { searchPage } from "./pages/search.js";
import { settingsPage } from "./pages/settings.js";
import { gatePage, onlyFor } from "./pages/sign-in.js";
import { threadPage } from "./pages/thread.js";
import { trendsPage } from "./pages/trends.js";
import { mountShell } from "./parts/shell.js";
import { startShortcuts } from "./parts/shortcuts.js";
import { ignoreSecondClicks } from "./ui/controls.js";

/** @import { Route } from "./app/router.js" */

/** @type {Route[]} */
const ROUTES = [
  [/^\/$/, (visit) => (me.value ? homePage(visit) : frontPage(visit))],
  [/^\/explore$/, frontPage],
  [/^\/trends$/, trendsPage],
  [/^\/search$/, searchPage],
  [/^\/communities$/, communitiesPage],
  [/^\/communities\/([^/]+)$/, communityPage],
  [/^\/posts\/([^/]+)$/, threadPage],
  [/^\/users$/, () => redirect("/search?in=people")],
  [/^\/users\/([^/]+)(?:\/(followers|following))?$/, profilePage],
  [/^\/(sign-in|sign-up|reset)$/, gatePage],
  [/^\/notifications$/, onlyFor("member", notificationsPage)],
  [/^\/settings(?:\/(account|people))?$/, onlyFor("member", settingsPage)],
  [/^\/moderation(?:\/(flags|log))?$/, onlyFor("moderator", moderationPage)],
  [/^\/admin(?:\/(keys|webhooks|dead-letters))?$/, onlyFor("admin", adminPage)],
];

// Links such as /#/p/ID have been shared, and still lead to their pages.
if (location.pathname === "/" && /^#\/(?![/\\])/.test(location.hash)) {
  const address = location.hash
    .replace(/^#\/p\//, "#/posts/")
    .replace(/^#\/u\//, "#/users/")
    .replace(/^#\/c\//, "#/communities/")
    .replace(/^#\/people\??/, "#/search?in=people&");
  history.replaceState(null, "", address.slice(1));
}

ignoreSecondClicks();
startRouter(ROUTES, mountShell());
startShortcuts();
startLive();

// The saved profile draws the page at once. If it cannot be renewed, it is still good enough.
if (me.value) renewMe().catch(() => undefined);
