// Built from functions/chat/web/ by `make page`.
(()=>{let s=document.currentScript,i=new URL("static/__VERSION__/panel.js",s.src),p=`
    :host { all: initial !important; position: fixed !important; z-index: 2147483000 !important; }
    :host::backdrop { display: none !important; }
    .bubble {
      position: fixed; right: 20px; bottom: 20px; display: grid; place-items: center; width: 56px; height: 56px;
      padding: 0; border: 0; border-radius: 28px 28px 8px; background: #176b57; box-shadow: 0 6px 20px #0004;
      cursor: pointer; transition: scale 0.15s;
    }
    .bubble:hover { scale: 1.06; }
    .bubble:disabled { opacity: 0.7; cursor: progress; }
    .bubble svg { width: 28px; fill: none; stroke: #fff; stroke-width: 1.8; stroke-linecap: round; }
    .unreached:empty { display: none; }
    .unreached {
      position: fixed; right: 20px; bottom: 88px; width: max-content; max-width: 240px; margin: 0; padding: 8px 12px;
      border-radius: 10px; background: #1f2422; color: #fff; font: 14px/1.5 system-ui, sans-serif;
    }
    @media print { .bubble { display: none; } }`;function l(){let[t,n]=["svg","path"].map(o=>document.createElementNS("http://www.w3.org/2000/svg",o));return t.setAttribute("viewBox","0 0 24 24"),n.setAttribute("d","M12 3.5a8.5 8.5 0 1 0 0 17h8.5V12A8.5 8.5 0 0 0 12 3.5M8.5 10h7M8.5 14h4.5"),t.append(n),t}function d(){if(document.querySelector("youju-widget"))return;let t=document.createElement("youju-widget"),n=t.attachShadow({mode:"open"}),o=new CSSStyleSheet;o.replaceSync(p),n.adoptedStyleSheets=[o];let c=s.dataset.language||document.documentElement.lang||navigator.language,e=Object.assign(document.createElement("button"),{type:"button",className:"bubble"}),[u,b]=/^zh/i.test(c)?["在线问答","连接不上服务，请检查网络后再点一次"]:["Chat with us","The chat cannot be reached. Check your connection and press again"],a=Object.assign(document.createElement("p"),{role:"alert",className:"unreached"});e.setAttribute("aria-label",u),e.setAttribute("aria-expanded","false"),e.append(l());let r;e.addEventListener("click",async()=>{e.disabled=!r,a.textContent="";try{r??=(await import(i.href)).createPanel({root:n,bubble:e,language:c,options:s.dataset})}catch(h){console.warn("Youju:",h),a.textContent=b,i.search=String(Date.now())}e.disabled=!1,r?r.toggle():e.focus()}),e.addEventListener("blur",()=>a.textContent=""),n.append(e,a),document.body.append(t),t.popover="manual",t.showPopover()}document.body?d():document.addEventListener("DOMContentLoaded",d)})();
